"""The C boundary. A C function is declared once, as the typed Python function that implements it.

Its header line, its exported stub and its marshalling are all derived from the annotations.
"""
