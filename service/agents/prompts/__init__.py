"""What a text asks, orders and launches."""
