"""The default detector's members, a file each."""
