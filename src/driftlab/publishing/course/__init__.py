"""What a lecturer needs, written from the chapters: labs, answers and slides."""
