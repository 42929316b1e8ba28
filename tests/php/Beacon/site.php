<?php

declare(strict_types=1);

// A site that knows nothing of the statistics but their tag, and lets its pages be cached.
// The first part of a path picks the library that navigates.

const LIBRARIES = [
    'turbo' => '@hotwired/turbo/dist/turbo.es2017-umd.js',
    'htmx2' => 'htmx2/dist/htmx.js',
    'htmx4' => 'htmx4/dist/htmx.js',
];

[, $first, $page] = explode('/', strtok($_SERVER['REQUEST_URI'], '?')) + ['', '', ''];
if ($page === 'library.js') {
    header('Content-Type: text/javascript');
    exit(file_get_contents(__DIR__ . '/node_modules/' . LIBRARIES[$first]));
}
if ($page === 'moved') {
    exit(header("Location: /$first/c"));
}
error_log("made $_SERVER[REQUEST_URI]");
http_response_code($page === 'missing' ? 404 : 200);
header('Cache-Control: public, max-age=600');
header('Referrer-Policy: ' . ($first === 'private' ? 'no-referrer' : 'origin'));

?>
<!doctype html>
<html lang="en">
<head>
    <title>A page</title>
    <link rel="icon" href="data:,">
    <?php if (isset(LIBRARIES[$first])) : ?>
        <script src="/<?= $first ?>/library.js"></script>
    <?php endif ?>
</head>
<body hx-boost="true" hx-boost:inherited="true">
    <h1><?= htmlspecialchars($page) ?></h1>
    <?php foreach (['a', 'b', 'moved'] as $link) : ?>
        <a href="/<?= htmlspecialchars("$first/$link") ?>"><?= $link ?></a>
    <?php endforeach ?>
    <?php if ($page === 'thanks') : ?>
        <script>(window.memcounter ??= []).push('signup')</script>
    <?php endif ?>
    <script>if (document.prerendering) onload = () => fetch('prerendered')</script>
    <!-- In the body, where Turbo and htmx run it again for each page. -->
    <script src="<?= getenv('SCRIPT') ?>" defer></script>
</body>
</html>
