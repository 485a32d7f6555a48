"""Results as rows, text, plots and a web page. Mail text in them stays text."""
