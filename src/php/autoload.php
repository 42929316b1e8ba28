<?php

declare(strict_types=1);

// Loads the library without Composer.
spl_autoload_register(static function (string $class): void {
    if (str_starts_with($class, 'Memcounter\\')) {
        $file = __DIR__ . strtr(substr($class, strlen('Memcounter')), '\\', '/') . '.php';
        if (is_file($file)) {
            require $file;
        }
    }
});
