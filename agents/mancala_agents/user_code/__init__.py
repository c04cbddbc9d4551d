"""Python that users wrote: importing it, and finding out what it depends on."""
