

-- Each kind of mark has been copied to a table or column of its own.
DROP TABLE marks;
