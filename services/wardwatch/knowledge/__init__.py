"""What is known of features and devices, and the explanations that follow from it."""
