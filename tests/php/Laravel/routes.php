<?php

declare(strict_types=1);

// What the test's application has beside the manual's routes.

use App\Models\Post;
use App\Models\User;
use Illuminate\Support\Facades\Auth;
use Illuminate\Support\Facades\Route;
use Memcounter\Laravel\RecordView;

Route::get('/sign-in/{user}', function (User $user) {
    Auth::login($user);
    return redirect('/memcounter');
});
Route::any('/about', fn () => '<p>About us</p>');
Route::get('/twice', fn () => 'Twice')->middleware('memcounter');
Route::get('/reset-password/{token}', fn () => 'Choose a password');
Route::get('/invitations/{token}', fn () => 'Welcome');
Route::get('/passwort/{zeichen}', fn () => 'Neues Passwort')->name('password.reset');
Route::get('/unsubscribe/{who}', fn () => 'Goodbye')->name('unsubscribe')->middleware('signed');
Route::get('/unsubscribe-link', fn () => redirect(url()->signedRoute('unsubscribe', 'ann')));
Route::get('/download/{file}', fn () => request()->hasValidSignature() ? 'Yours' : abort(403));
Route::get('/join/{user:remember_token}', fn () => 'Join');
Route::get('/prices/{country_code}', fn () => 'Prices');
Route::get('/posts/{post:slug}/edit', fn (Post $post) => 'Edit');
Route::get('/p/{post}/{slug}', fn (Post $post) => 'A post with its slug after it');
Route::domain('accounts.example.org')->group(function () {
    Route::get('/welcome/{token}', fn () => 'Welcome');
    Route::get('/news/{post:slug}', fn (Post $post) => 'News');
    Route::get('/guides/{secret}', fn () => 'As specific as a route of every host');
    Route::get('/hook/{token}', fn () => 'Not counted')->withoutMiddleware(RecordView::class);
});
Route::domain('{team}.example.org')->group(function () {
    Route::get('/guides/leave/{who}', fn () => 'Goodbye')->middleware('signed');
    Route::get('/notes/{post:slug}', fn (string $team, Post $post) => 'A post of that team');
});
Route::get('/guides/{path}', fn () => 'Guide')->where('path', '.*');
Route::get('/moved', fn () => redirect('/about'));
Route::get('/broken', fn () => abort(500));
Route::get('/feed', fn () => response('<rss/>', headers: ['Content-Type' => 'application/rss+xml']));
Route::get('/unchanged', fn () => response('')->setNotModified());
Route::get('/inertia', fn () => response()->json([], headers: ['X-Inertia' => 'true']));
Route::get('/users/{user}/posts/{post}', fn (User $user, Post $post) => 'Nested');
Route::get('/mistyped', function () {
    RecordView::with(['paln' => 'pro']);
    return 'Mistyped';
});

Route::get('/one-by-one', fn () => Post::all()->map->viewCount());
Route::get('/either', fn () => Post::where('id', 1)->orWhere('id', 3)->mostRead()->pluck('id'));
Route::get('/paged', fn () => Post::loadViewCounts(Post::paginate(2))->getCollection()->map->viewCount());
Route::get('/visitors/{post}', fn (Post $post) => [$post->visitorCount(), (new Post())->viewCount()]);
Route::get('/forget/{post}', fn (Post $post) => [
    $post->viewCount(),
    $post->touch(),
    $post->forgetViews(),
    $post->viewCount(),
]);
