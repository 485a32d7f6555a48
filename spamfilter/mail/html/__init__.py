"""What a reader sees of an HTML part."""
