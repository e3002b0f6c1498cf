"""What the annotation page and the crowd page share: the server, and in `static/` the styles and
the handling of keys, clicks and requests. Nothing here knows what a page shows.
"""
