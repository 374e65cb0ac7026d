// A key-value server for bench/sampling. It speaks enough of Redis's protocol for redis-benchmark,
// on loopback, with one thread. It keeps strings, lists, hashes, sets and sorted sets.
//
// Usage: key-value-server --port N
#define _GNU_SOURCE
#include <ctype.h>
#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
	MOST_WORDS = 64,
	LONGEST_WORD = 1 << 20,
	READ_SIZE = 16384,
	MOST_EVENTS = 128
};

struct text {
	char *data;
	size_t len;
};

struct buffer {
	char *data;
	size_t len, capacity;
};

struct table {
	struct entry **buckets;
	size_t size, count;
};

// A ring, whose size is a power of two.
struct list {
	struct text *items;
	size_t size, first, count;
};

// A node of a treap, ordered by score and then by name. The hash of the name is its priority.
struct rank {
	struct entry *member;
	struct rank *children[2];
};

enum kind {
	STRING,
	NUMBER,
	LIST,
	HASH,
	SET,
	SORTED_SET
};

struct entry {
	struct entry *next;
	struct text name;
	uint64_t hash;
	enum kind kind;
	union {
		struct text string;
		int64_t number;
		struct list list;
		struct {
			struct table members;
			struct rank *ranks;
		};
	};
};

struct client {
	int fd;
	bool is_waiting_to_write;
	struct buffer in, out;
	struct text words[MOST_WORDS];
	size_t word_count;
};

static struct table keys;
static volatile sig_atomic_t is_stopping;

static void fail(const char *what)
{
	perror(what);
	exit(1);
}

static void *checked(void *memory)
{
	if (!memory)
		fail("malloc");
	return memory;
}

static struct text copy_text(struct text text)
{
	return (struct text){ memcpy(checked(malloc(text.len + 1)), text.data, text.len),
		              text.len };
}

static int compare_text(struct text a, struct text b)
{
	int order = memcmp(a.data, b.data, a.len < b.len ? a.len : b.len);

	return order ? order : (a.len > b.len) - (a.len < b.len);
}

static bool is_word(struct text text, const char *lower_case)
{
	for (size_t i = 0; i < text.len; i++)
		if (!lower_case[i] || tolower((unsigned char)text.data[i]) != lower_case[i])
			return false;
	return !lower_case[text.len];
}

static bool parse_number(struct text text, int64_t *number)
{
	bool is_negative = text.len && text.data[0] == '-';
	int64_t value = 0;

	if (text.len == (size_t)is_negative)
		return false;
	for (size_t i = is_negative; i < text.len; i++)
		if (text.data[i] < '0' || text.data[i] > '9' ||
		    __builtin_mul_overflow(value, 10, &value) ||
		    __builtin_add_overflow(value, text.data[i] - '0', &value))
			return false;
	*number = is_negative ? -value : value;
	return true;
}

static struct text format_number(int64_t number, char digits[static 24])
{
	uint64_t rest = number < 0 ? -(uint64_t)number : (uint64_t)number;
	char *at = digits + 24;

	do
		*--at = (char)('0' + rest % 10);
	while (rest /= 10);
	if (number < 0)
		*--at = '-';
	return (struct text){ at, (size_t)(digits + 24 - at) };
}

// Containers

static uint64_t hash_text(struct text text)
{
	uint64_t hash = text.len;
	size_t i = 0;

	for (uint64_t word; i + 8 <= text.len; i += 8) {
		memcpy(&word, text.data + i, 8);
		hash = (hash ^ word) * 0x9e3779b97f4a7c15;
		hash ^= hash >> 32;
	}
	for (; i < text.len; i++)
		hash = (hash ^ (unsigned char)text.data[i]) * 0x9e3779b97f4a7c15;
	hash *= 0x9e3779b97f4a7c15;
	return hash ^ hash >> 32;
}

static void grow_table(struct table *table)
{
	size_t size = table->size ? table->size * 2 : 4;
	struct entry **buckets = checked(calloc(size, sizeof(*buckets)));

	for (size_t i = 0; i < table->size; i++)
		for (struct entry *entry; (entry = table->buckets[i]);) {
			table->buckets[i] = entry->next;
			entry->next = buckets[entry->hash & (size - 1)];
			buckets[entry->hash & (size - 1)] = entry;
		}
	free(table->buckets);
	*table = (struct table){ buckets, size, table->count };
}

// Returns the link to the entry, or the empty link at which it belongs.
static struct entry **find_link(struct table *table, struct text name, uint64_t hash)
{
	if (table->count >= table->size)
		grow_table(table);
	struct entry **link = &table->buckets[hash & (table->size - 1)];
	while (*link && ((*link)->hash != hash || compare_text((*link)->name, name)))
		link = &(*link)->next;
	return link;
}

static struct entry *find(struct table *table, struct text name)
{
	return *find_link(table, name, hash_text(name));
}

static struct entry *find_or_add(struct table *table, struct text name, enum kind kind)
{
	uint64_t hash = hash_text(name);
	struct entry **link = find_link(table, name, hash);

	if (!*link) {
		*link = checked(calloc(1, sizeof(**link)));
		(*link)->name = copy_text(name);
		(*link)->hash = hash;
		(*link)->kind = kind;
		table->count++;
	}
	return *link;
}

static struct text *list_item(const struct list *list, size_t index)
{
	return &list->items[(list->first + index) & (list->size - 1)];
}

static void push_front(struct list *list, struct text text)
{
	if (list->count == list->size) {
		size_t size = list->size ? list->size * 2 : 4;
		struct text *items = checked(malloc(size * sizeof(*items)));
		for (size_t i = 0; i < list->count; i++)
			items[i] = *list_item(list, i);
		free(list->items);
		*list = (struct list){ items, size, 0, list->count };
	}
	list->first--;
	list->count++;
	*list_item(list, 0) = copy_text(text);
}

static bool ranks_after(const struct entry *a, const struct entry *b)
{
	return a->number != b->number ? a->number > b->number : compare_text(a->name, b->name) > 0;
}

static void lift_child(struct rank **link, bool side)
{
	struct rank *parent = *link, *child = parent->children[side];

	parent->children[side] = child->children[!side];
	child->children[!side] = parent;
	*link = child;
}

static void add_rank(struct rank **link, struct entry *member)
{
	if (!*link) {
		*link = checked(calloc(1, sizeof(**link)));
		(*link)->member = member;
		return;
	}
	bool side = ranks_after(member, (*link)->member);
	add_rank(&(*link)->children[side], member);
	if ((*link)->children[side]->member->hash > (*link)->member->hash)
		lift_child(link, side);
}

static void remove_rank(struct rank **link, const struct entry *member)
{
	while ((*link)->member != member)
		link = &(*link)->children[ranks_after(member, (*link)->member)];
	struct rank *rank = *link;
	while (rank->children[0] && rank->children[1]) {
		bool side = rank->children[1]->member->hash > rank->children[0]->member->hash;
		lift_child(link, side);
		link = &(*link)->children[!side];
	}
	*link = rank->children[!rank->children[0]];
	free(rank);
}

static void free_entry(struct entry *entry);

static void clear_value(struct entry *entry)
{
	if (entry->kind == STRING) {
		free(entry->string.data);
	} else if (entry->kind == LIST) {
		for (size_t i = 0; i < entry->list.count; i++)
			free(list_item(&entry->list, i)->data);
		free(entry->list.items);
	} else if (entry->kind != NUMBER) {
		while (entry->ranks)
			remove_rank(&entry->ranks, entry->ranks->member);
		for (size_t i = 0; i < entry->members.size; i++)
			for (struct entry *member; (member = entry->members.buckets[i]);) {
				entry->members.buckets[i] = member->next;
				free_entry(member);
			}
		free(entry->members.buckets);
	}
}

static void free_entry(struct entry *entry)
{
	clear_value(entry);
	free(entry->name.data);
	free(entry);
}

static bool remove_entry(struct table *table, struct text name)
{
	struct entry **link = find_link(table, name, hash_text(name)), *entry = *link;

	if (!entry)
		return false;
	*link = entry->next;
	table->count--;
	free_entry(entry);
	return true;
}

// Text is kept as a number if that gives the same text back.
static void set_value(struct entry *entry, struct text text)
{
	char digits[24];

	clear_value(entry);
	if (parse_number(text, &entry->number) &&
	    !compare_text(format_number(entry->number, digits), text)) {
		entry->kind = NUMBER;
	} else {
		entry->kind = STRING;
		entry->string = copy_text(text);
	}
}

// Replies

static char *reserve(struct buffer *buffer, size_t len)
{
	if (buffer->capacity - buffer->len < len) {
		buffer->capacity = (buffer->len + len) * 2;
		buffer->data = checked(realloc(buffer->data, buffer->capacity));
	}
	return buffer->data + buffer->len;
}

static void append(struct client *client, const char *data, size_t len)
{
	memcpy(reserve(&client->out, len), data, len);
	client->out.len += len;
}

static void reply_line(struct client *client, const char *line)
{
	append(client, line, strlen(line));
	append(client, "\r\n", 2);
}

static void reply_number(struct client *client, char type, int64_t number)
{
	char digits[24];
	struct text text = format_number(number, digits);

	append(client, &type, 1);
	append(client, text.data, text.len);
	append(client, "\r\n", 2);
}

static void reply_text(struct client *client, struct text text)
{
	reply_number(client, '$', (int64_t)text.len);
	append(client, text.data, text.len);
	append(client, "\r\n", 2);
}

static void reply_value(struct client *client, const struct entry *entry)
{
	char digits[24];

	if (!entry)
		reply_line(client, "$-1");
	else if (entry->kind == NUMBER)
		reply_text(client, format_number(entry->number, digits));
	else
		reply_text(client, entry->string);
}

// Commands

#define NOT_A_NUMBER "-ERR value is not an integer or out of range"

static void ping(struct client *client, struct entry *key)
{
	(void)key;
	reply_line(client, "+PONG");
}

// redis-benchmark asks for two settings before it starts. Every setting is empty.
static void config(struct client *client, struct entry *key)
{
	(void)key;
	reply_number(client, '*', 2);
	reply_text(client, client->words[2]);
	reply_text(client, (struct text){ "", 0 });
}

static void get(struct client *client, struct entry *key)
{
	reply_value(client, key);
}

static void set(struct client *client, struct entry *key)
{
	set_value(key, client->words[2]);
	reply_line(client, "+OK");
}

static void del(struct client *client, struct entry *key)
{
	(void)key;
	reply_number(client, ':', remove_entry(&keys, client->words[1]));
}

static void incr(struct client *client, struct entry *key)
{
	if (key->kind != NUMBER || key->number == INT64_MAX)
		reply_line(client, NOT_A_NUMBER);
	else
		reply_number(client, ':', ++key->number);
}

static void lpush(struct client *client, struct entry *key)
{
	for (size_t i = 2; i < client->word_count; i++)
		push_front(&key->list, client->words[i]);
	reply_number(client, ':', (int64_t)key->list.count);
}

static void rpop(struct client *client, struct entry *key)
{
	if (!key) {
		reply_value(client, NULL);
		return;
	}
	struct text last = *list_item(&key->list, --key->list.count);
	reply_text(client, last);
	free(last.data);
	if (!key->list.count)
		remove_entry(&keys, client->words[1]);
}

static void lrange(struct client *client, struct entry *key)
{
	int64_t first, last, count = key ? (int64_t)key->list.count : 0;

	if (!parse_number(client->words[2], &first) || !parse_number(client->words[3], &last)) {
		reply_line(client, NOT_A_NUMBER);
		return;
	}
	if (first < 0)
		first = first + count < 0 ? 0 : first + count;
	if (last < 0)
		last += count;
	else if (last >= count)
		last = count - 1;
	reply_number(client, '*', first > last ? 0 : last - first + 1);
	for (; key && first <= last; first++)
		reply_text(client, *list_item(&key->list, (size_t)first));
}

static void hset(struct client *client, struct entry *key)
{
	size_t before = key->members.count;

	set_value(find_or_add(&key->members, client->words[2], NUMBER), client->words[3]);
	reply_number(client, ':', key->members.count != before);
}

static void get_member(struct client *client, struct entry *key)
{
	reply_value(client, key ? find(&key->members, client->words[2]) : NULL);
}

static void sadd(struct client *client, struct entry *key)
{
	size_t before = key->members.count;

	for (size_t i = 2; i < client->word_count; i++)
		find_or_add(&key->members, client->words[i], NUMBER);
	reply_number(client, ':', (int64_t)(key->members.count - before));
}

static void srem(struct client *client, struct entry *key)
{
	int64_t count = 0;

	for (size_t i = 2; key && i < client->word_count; i++)
		count += remove_entry(&key->members, client->words[i]);
	if (key && !key->members.count)
		remove_entry(&keys, client->words[1]);
	reply_number(client, ':', count);
}

static void zadd(struct client *client, struct entry *key)
{
	size_t before = key->members.count;
	int64_t score;

	if (!parse_number(client->words[2], &score)) {
		reply_line(client, NOT_A_NUMBER);
		return;
	}
	struct entry *member = find_or_add(&key->members, client->words[3], NUMBER);
	if (key->members.count == before)
		remove_rank(&key->ranks, member);
	member->number = score;
	add_rank(&key->ranks, member);
	reply_number(client, ':', key->members.count != before);
}

enum access {
	NO_KEY,
	READS,
	CREATES,
	REPLACES
};

static const struct command {
	const char *name;
	void (*run)(struct client *client, struct entry *key);
	size_t fewest_words, most_words;
	enum access access;
	enum kind kind;
} commands[] = {
	{ "config", config, 3, 3, NO_KEY, STRING },
	{ "del", del, 2, 2, NO_KEY, STRING },
	{ "get", get, 2, 2, READS, STRING },
	{ "hget", get_member, 3, 3, READS, HASH },
	{ "hset", hset, 4, 4, CREATES, HASH },
	{ "incr", incr, 2, 2, CREATES, NUMBER },
	{ "lpush", lpush, 3, MOST_WORDS, CREATES, LIST },
	{ "lrange", lrange, 4, 4, READS, LIST },
	{ "ping", ping, 1, 1, NO_KEY, STRING },
	{ "rpop", rpop, 2, 2, READS, LIST },
	{ "sadd", sadd, 3, MOST_WORDS, CREATES, SET },
	{ "set", set, 3, 3, REPLACES, NUMBER },
	{ "srem", srem, 3, MOST_WORDS, READS, SET },
	{ "zadd", zadd, 4, 4, CREATES, SORTED_SET },
	{ "zscore", get_member, 3, 3, READS, SORTED_SET },
	{ 0 },
};

static bool has_wrong_kind(const struct command *command, const struct entry *key)
{
	return key && command->access != REPLACES && key->kind != command->kind &&
	       (key->kind > NUMBER || command->kind > NUMBER);
}

static void run_command(struct client *client)
{
	const struct command *command = commands;
	struct entry *key = NULL;

	while (command->name && !is_word(client->words[0], command->name))
		command++;
	if (client->word_count < command->fewest_words ||
	    client->word_count > command->most_words) {
		reply_line(client, "-ERR unknown command, or wrong number of arguments");
		return;
	}
	if (command->access == READS)
		key = find(&keys, client->words[1]);
	else if (command->access != NO_KEY)
		key = find_or_add(&keys, client->words[1], command->kind);
	if (has_wrong_kind(command, key))
		reply_line(client, "-WRONGTYPE the key holds another kind of value");
	else
		command->run(client, key);
}

// Connections

enum parse {
	PARSED,
	INCOMPLETE,
	MALFORMED
};

static enum parse parse_length(struct text *rest, char type, int64_t most, size_t *length)
{
	size_t end = 0;
	int64_t number;

	while (end < rest->len && rest->data[end] != '\n')
		end++;
	if (end == rest->len)
		return end < 24 ? INCOMPLETE : MALFORMED;
	if (end < 3 || rest->data[0] != type || rest->data[end - 1] != '\r' ||
	    !parse_number((struct text){ rest->data + 1, end - 2 }, &number) || number < 0 ||
	    number > most)
		return MALFORMED;
	*length = (size_t)number;
	*rest = (struct text){ rest->data + end + 1, rest->len - end - 1 };
	return PARSED;
}

static enum parse parse_request(struct client *client, struct text *input)
{
	struct text rest = *input;
	enum parse result = parse_length(&rest, '*', MOST_WORDS, &client->word_count);

	if (result != PARSED)
		return result;
	for (size_t i = 0, len; i < client->word_count; i++) {
		if ((result = parse_length(&rest, '$', LONGEST_WORD, &len)) != PARSED)
			return result;
		if (rest.len < len + 2)
			return INCOMPLETE;
		client->words[i] = (struct text){ rest.data, len };
		rest = (struct text){ rest.data + len + 2, rest.len - len - 2 };
	}
	*input = rest;
	return client->word_count ? PARSED : MALFORMED;
}

static void discard(struct buffer *buffer, size_t len)
{
	buffer->len -= len;
	if (buffer->len)
		memmove(buffer->data, buffer->data + len, buffer->len);
}

static void watch(int poller, int operation, int fd, uint32_t events, struct client *client)
{
	if (epoll_ctl(poller, operation, fd, &(struct epoll_event){ events, { .ptr = client } }))
		fail("epoll_ctl");
}

static bool read_requests(struct client *client)
{
	ssize_t len = read(client->fd, reserve(&client->in, READ_SIZE), READ_SIZE);
	enum parse result;

	if (len <= 0)
		return len < 0 && errno == EAGAIN;
	client->in.len += (size_t)len;
	struct text input = { client->in.data, client->in.len };
	while ((result = parse_request(client, &input)) == PARSED)
		run_command(client);
	discard(&client->in, client->in.len - input.len);
	return result == INCOMPLETE;
}

static bool write_replies(int poller, struct client *client)
{
	ssize_t len = send(client->fd, client->out.data, client->out.len, MSG_NOSIGNAL);

	if (len < 0 && errno != EAGAIN)
		return false;
	if (len > 0)
		discard(&client->out, (size_t)len);
	if (client->is_waiting_to_write != (client->out.len > 0)) {
		client->is_waiting_to_write = client->out.len > 0;
		watch(poller, EPOLL_CTL_MOD, client->fd, client->out.len ? EPOLLOUT : EPOLLIN,
		      client);
	}
	return true;
}

static void serve(int poller, struct client *client)
{
	if ((client->is_waiting_to_write || read_requests(client)) && write_replies(poller, client))
		return;
	close(client->fd);
	free(client->in.data);
	free(client->out.data);
	free(client);
}

static void accept_clients(int poller, int listener)
{
	for (int fd; (fd = accept4(listener, NULL, NULL, SOCK_NONBLOCK)) >= 0;) {
		struct client *client = checked(calloc(1, sizeof(*client)));
		client->fd = fd;
		setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){ 1 }, sizeof(int));
		watch(poller, EPOLL_CTL_ADD, fd, EPOLLIN, client);
	}
}

static void stop(int number)
{
	is_stopping = number == SIGTERM;
}

int main(int argc, char **argv)
{
	int64_t port;

	if (argc != 3 || strcmp(argv[1], "--port") != 0 ||
	    !parse_number((struct text){ argv[2], strlen(argv[2]) }, &port) || port < 1 ||
	    port > UINT16_MAX) {
		fputs("usage: key-value-server --port N\n", stderr);
		return 1;
	}
	struct sockaddr_in address = { .sin_family = AF_INET,
		                       .sin_port = htons((uint16_t)port),
		                       .sin_addr = { htonl(INADDR_LOOPBACK) } };
	int listener = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK, 0), poller = epoll_create1(0);
	if (bind(listener, (struct sockaddr *)&address, sizeof(address)) ||
	    listen(listener, SOMAXCONN))
		fail("listen");
	watch(poller, EPOLL_CTL_ADD, listener, EPOLLIN, NULL);
	// An instrumented build writes its counters only if it ends normally.
	signal(SIGTERM, stop);
	while (!is_stopping) {
		struct epoll_event events[MOST_EVENTS];
		int count = epoll_wait(poller, events, MOST_EVENTS, 1000);
		for (int i = 0; i < count; i++)
			if (events[i].data.ptr)
				serve(poller, events[i].data.ptr);
			else
				accept_clients(poller, listener);
	}
	return 0;
}
