"""Files whose text takes a library to reach: PDF, calendars, S/MIME, TNEF and RTF."""
