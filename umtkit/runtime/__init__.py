"""What any stage needs to run: staged outputs, the journal, progress, processes, compiling."""
