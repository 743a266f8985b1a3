def delay(attempt):
    return 1
