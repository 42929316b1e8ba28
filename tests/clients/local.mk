# The Python and Node clients are installed by pip and npm, so the tarball only carries them.
EXTRA_DIST += package.json src/node src/python/COPYING src/python/memcounter src/python/pyproject.toml
