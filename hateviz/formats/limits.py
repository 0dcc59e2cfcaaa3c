"""What an import refuses, so that no file can exhaust memory or disk. docs/importing.md lists them."""

MAX_TEXT_CHARACTERS = 100_000
MAX_ID_CHARACTERS = 200
MAX_ROW_CHARACTERS = 16_000_000
MAX_COLUMNS = 2_000
MAX_JSON_DEPTH = 50
# A JSON list is read item by item, but a single object has to fit in memory.
MAX_JSON_OBJECT_BYTES = 100_000_000
MAX_ZIP_BYTES = 50_000_000_000
MAX_ZIP_ENTRIES = 1_000_000
MAX_ZIP_RATIO = 200
MAX_WORKBOOK_BYTES = 1_000_000_000
MAX_WORKBOOK_CELLS = 15_000_000
MAX_PARQUET_ROW_GROUP_BYTES = 1_000_000_000
