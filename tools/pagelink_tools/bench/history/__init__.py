"""What a plot costs as the store grows."""
