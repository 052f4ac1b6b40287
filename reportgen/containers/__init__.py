"""Files that hold models. Other code goes through `table`."""
