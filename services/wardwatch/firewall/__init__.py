"""What a block drops, and how nftables is told. The services show these rules and the sensor applies them."""
