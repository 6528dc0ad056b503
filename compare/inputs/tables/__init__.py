"""Text tables and workbooks, as people save them. What could mean two things is refused.

`table` takes a file through four steps:

1. `text` or `workbook` cuts it into rows of `cells`;
2. `layout` finds the header and the first row of data;
3. `columns` gathers the chosen columns from the rows below;
4. `numbers` or `dates` reads each column.

`clean` is a short cut past steps 3 and 4 for a long file that needs none of their rules.
"""
