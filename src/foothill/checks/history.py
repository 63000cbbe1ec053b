"""Who touched which bytes of an allocation last."""


class History:
    pass
