"""The pictures of cases. In a case, each is a name: a file's, or an address.

pasted finds those that a workbook holds, and placing writes their names into the cells that they belong to.
images gives a name its bytes, from the workbook, the dataset's folder or, through fetch, the web.
"""
