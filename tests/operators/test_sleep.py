from oracle import covers, refusal


@covers("Sleep", dtypes=[None], strided=False)
def test_sleep(x):
    yield ([1000],)


def test_endless_sleep_is_refused(acl):
    assert "longer than a task may run" in refusal(acl, "Sleep", [2**62])
