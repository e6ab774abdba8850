from tally import count

assert count("Tea tea") == {"Tea": 1, "tea": 1}
