"""What runs at a hospital: the sensor."""
