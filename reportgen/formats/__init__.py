"""One folder for each family of formats, with all that is particular to it. Other code goes through `table`."""
