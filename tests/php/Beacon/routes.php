<?php

declare(strict_types=1);

// Pages with the directive, for the Laravel application of the tests.

use App\Models\Post;
use Illuminate\Support\Facades\Blade;
use Illuminate\Support\Facades\Cache;
use Illuminate\Support\Facades\Route;
use Memcounter\Laravel\RecordView;

// A request of htmx gets only the body, as it does from many applications.
$page = function (string $title) {
    $library = request('with', 'turbo');
    $body = "<h1>$title</h1>";
    foreach (['bound/soup', 'named/soup', 'named/draft', 'secret/abc', 'home', 'bare'] as $path) {
        $body .= "<a href=\"/s/$path?with=$library\">$path</a>";
    }
    $head = "<link rel=\"icon\" href=\"data:,\"><script src=\"/$library.js\"></script>"
        . ($title === 'Bare' ? '' : Blade::render('@memcounter'));
    return request()->hasHeader('HX-Boosted')
        ? $body
        : "<!doctype html><head>$head</head><body hx-boost=\"true\" hx-boost:inherited=\"true\">$body</body>";
};

Route::get('/s/home', fn () => $page('Home'));
Route::get('/s/bare', fn () => $page('Bare'));
Route::get('/s/cached', fn () => Cache::rememberForever('page', fn () => $page('Cached')));
// Its domain is not that of app.url.
Route::domain('127.0.0.1')->get('/s/secret/{token}', fn () => $page('Secret'));
Route::get('/s/bound/{post:slug}', fn (Post $post) => $page('Bound'));
Route::get('/s/named/{slug}', function (string $slug) use ($page) {
    RecordView::of(Post::where('slug', $slug)->firstOrFail());
    RecordView::with(['plan' => 'pro']);
    if ($slug === 'draft') {
        RecordView::skip();
    }
    return $page($slug);
});
