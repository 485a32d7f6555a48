"""Bytes to `Message`: headers, visible text, links and attachments. Pure, with no I/O."""
