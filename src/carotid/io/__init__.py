"""Files in and out: DICOM, pictures, tables and tracings."""
