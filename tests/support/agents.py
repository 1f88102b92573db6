HEAD = "---\nname: helper\ndescription: Helps.\n"


def agent(fields="", prompt="Do the work."):
    return f"{HEAD}{fields}\n---\n{prompt}\n"
