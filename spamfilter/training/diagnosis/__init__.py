"""What limits the chosen model: curves, advice and its worst mistakes."""
