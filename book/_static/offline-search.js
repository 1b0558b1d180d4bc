// Search fetches each hit's page for an excerpt, which a browser forbids in a book opened from disk.
if (location.protocol === "file:") DOCUMENTATION_OPTIONS.SHOW_SEARCH_SUMMARY = false;
