"""Get numbers out of users' functions, for the judges in `compare.quantities` to mark.

solution      `check_solution`, and a whole class
template      the homework template, whose functions are a contract
names         what a name means in any other code; `signatures` and `results` apply it
problems      what each part is given
calling       one pass of the code over one problem; `attempts` collects the passes
top_level     runs a file, in a process that `supervisor` starts and limits
grading       from answers to marks; `feedback` words them
"""
