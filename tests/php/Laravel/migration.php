<?php

declare(strict_types=1);

use Illuminate\Database\Migrations\Migration;
use Illuminate\Database\Schema\Blueprint;
use Illuminate\Support\Facades\DB;
use Illuminate\Support\Facades\Schema;

return new class extends Migration {
    public function up(): void
    {
        Schema::create('posts', function (Blueprint $table) {
            $table->id();
            $table->string('slug');
            $table->string('title');
            $table->boolean('published');
            $table->timestamps();
        });
        foreach (['Soup', 'Bread', 'Pickles', 'Draft'] as $title) {
            $published = $title !== 'Draft';
            DB::table('posts')->insert(['slug' => strtolower($title), 'title' => $title, 'published' => $published]);
        }
        foreach (['owner', 'reader'] as $name) {
            DB::table('users')->insert(['name' => $name, 'email' => "$name@example.com", 'password' => '']);
        }
    }
};
