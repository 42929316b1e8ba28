# The PHP library is installed by Composer, so the tarball only carries it.
EXTRA_DIST += composer.json src/php
