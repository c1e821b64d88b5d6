"""Summing readings up, and turning the sums into plots. Nothing here touches the store."""
