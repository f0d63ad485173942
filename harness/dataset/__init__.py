"""Sheets become Cases, and Cases become sheets.

files and workbook give a Sheet, header and table find the table in it, mapping and columns say where each
column goes, and rows hands the values to cases, or to records, which keep them as written so that grid can
lay them out again.
"""
