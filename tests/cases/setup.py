from support.sample import Case, TooLarge

CASES = [Case("sampledata", lambda city: {"SIZE": 0.05})]
TOO_LARGE = [TooLarge("sampledata", "SIZE", lambda *_: {"SIZE": 1000})]
