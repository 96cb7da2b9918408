"""Files of records as bytes: compression, TFRecords, CSV, and datasets that are saved whole."""
