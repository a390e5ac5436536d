"""From a heap of files to a study: what each file holds, what it is probably for, and the edits that say so."""
