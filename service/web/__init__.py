"""The API, the pages, the feed and the metrics."""
