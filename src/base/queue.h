/*
 * Intrusive lists, with the names and arguments of queue(3), since musl has no <sys/queue.h>. Only
 * the macros in use are here. They may evaluate an argument more than once.
 */
#ifndef MCR_BASE_QUEUE_H
#define MCR_BASE_QUEUE_H

#include <stddef.h>

/* LIST: an element can leave without its head. `from` is the pointer that leads to it. */

#define LIST_HEAD(name, type)                                                                      \
    struct name {                                                                                  \
        struct type *first;                                                                        \
    }
#define LIST_ENTRY(type)                                                                           \
    struct {                                                                                       \
        struct type *next;                                                                         \
        struct type **from;                                                                        \
    }
#define LIST_INIT(head) ((head)->first = NULL)
#define LIST_EMPTY(head) ((head)->first == NULL)
#define LIST_FIRST(head) ((head)->first)
#define LIST_NEXT(element, link) ((element)->link.next)

#define LIST_INSERT_HEAD(head, element, link)                                                      \
    do {                                                                                           \
        (element)->link.from = &(head)->first;                                                     \
        (element)->link.next = (head)->first;                                                      \
        if ((head)->first)                                                                         \
            (head)->first->link.from = &(element)->link.next;                                      \
        (head)->first = (element);                                                                 \
    } while (0)

#define LIST_REMOVE(element, link)                                                                 \
    do {                                                                                           \
        *(element)->link.from = (element)->link.next;                                              \
        if ((element)->link.next)                                                                  \
            (element)->link.next->link.from = (element)->link.from;                                \
    } while (0)

/* STAILQ: first in, first out, with one pointer in each element. */

#define STAILQ_HEAD(name, type)                                                                    \
    struct name {                                                                                  \
        struct type *first;                                                                        \
        struct type *last;                                                                         \
    }
#define STAILQ_HEAD_INITIALIZER(head)                                                              \
    {                                                                                              \
        NULL, NULL                                                                                 \
    }
#define STAILQ_ENTRY(type)                                                                         \
    struct {                                                                                       \
        struct type *next;                                                                         \
    }
#define STAILQ_FIRST(head) ((head)->first)
#define STAILQ_REMOVE_HEAD(head, link) ((head)->first = (head)->first->link.next)

#define STAILQ_INSERT_TAIL(head, element, link)                                                    \
    do {                                                                                           \
        (element)->link.next = NULL;                                                               \
        *((head)->first ? &(head)->last->link.next : &(head)->first) = (element);                  \
        (head)->last = (element);                                                                  \
    } while (0)

/* TAILQ: doubly linked, and open at both ends. A head of zeros is empty. */

#define TAILQ_HEAD(name, type)                                                                     \
    struct name {                                                                                  \
        struct type *first;                                                                        \
        struct type *last;                                                                         \
    }
#define TAILQ_HEAD_INITIALIZER(head)                                                               \
    {                                                                                              \
        NULL, NULL                                                                                 \
    }
#define TAILQ_ENTRY(type)                                                                          \
    struct {                                                                                       \
        struct type *next;                                                                         \
        struct type *previous;                                                                     \
    }
#define TAILQ_INIT(head) ((head)->first = (head)->last = NULL)
#define TAILQ_EMPTY(head) ((head)->first == NULL)
#define TAILQ_FIRST(head) ((head)->first)
#define TAILQ_LAST(head, name) ((head)->last)
#define TAILQ_NEXT(element, link) ((element)->link.next)
#define TAILQ_FOREACH(element, head, link)                                                         \
    for ((element) = (head)->first; (element); (element) = (element)->link.next)

#define TAILQ_INSERT_HEAD(head, element, link)                                                     \
    do {                                                                                           \
        (element)->link.previous = NULL;                                                           \
        (element)->link.next = (head)->first;                                                      \
        *((head)->first ? &(head)->first->link.previous : &(head)->last) = (element);              \
        (head)->first = (element);                                                                 \
    } while (0)

#define TAILQ_INSERT_TAIL(head, element, link)                                                     \
    do {                                                                                           \
        (element)->link.next = NULL;                                                               \
        (element)->link.previous = (head)->last;                                                   \
        *((head)->last ? &(head)->last->link.next : &(head)->first) = (element);                   \
        (head)->last = (element);                                                                  \
    } while (0)

#define TAILQ_REMOVE(head, element, link)                                                          \
    do {                                                                                           \
        __auto_type after_ = (element)->link.next;                                                 \
        __auto_type before_ = (element)->link.previous;                                            \
        *(after_ ? &after_->link.previous : &(head)->last) = before_;                              \
        *(before_ ? &before_->link.next : &(head)->first) = after_;                                \
    } while (0)

#endif
