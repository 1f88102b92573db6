"""The export format: JSON Lines, optionally gzipped. Changes are not written, because the rest implies them."""

FORMAT = 4
