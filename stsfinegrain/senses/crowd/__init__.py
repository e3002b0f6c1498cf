"""Sense clusters that people sort, a batch at a time: the voting rules, a job, its files and page.

Its interface is the command `senses crowd`, so it exports no Python names.
"""
