"""Sheets become Cases, and Cases become sheets.

files and workbook give a Sheet, table finds its header, columns says where each column goes, and rows hands
the values to cases, or to records, which keep them as written so that grid can lay them out again.
"""
