"""Does a site show crawlers something else than it shows people?"""
