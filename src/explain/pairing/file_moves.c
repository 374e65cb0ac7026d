#include "explain/pairing/file_moves.h"

#include "base/numbers.h"

static uint64_t key_of(struct file_move move)
{
	return mix_u64(move.from) ^ move.to;
}

bool file_moves_add(struct file_moves *moves, struct str old, struct str new)
{
	const struct file_move move = { str_hash(old), str_hash(new), 0 };
	size_t index = moves->moves.len;

	if (!old.len || !new.len)
		return true;
	if (!table_get_index(&moves->move_index, key_of(move), &index) &&
	    (!VECTOR_PUSH(&moves->moves, move) ||
	     !table_add_index(&moves->move_index, key_of(move), index)))
		return false;
	moves->moves.items[index].votes++;
	return true;
}

static bool rank_votes(struct file_moves *moves, struct table *files, uint64_t file, size_t votes)
{
	size_t index = moves->files.len;

	if (!table_get_index(files, file, &index) &&
	    (!VECTOR_PUSH(&moves->files, (struct file_votes){ 0 }) ||
	     !table_add_index(files, file, index)))
		return false;
	struct file_votes *best = &moves->files.items[index];
	best->second = max_u64(best->second, min_u64(best->most, votes));
	best->most = max_u64(best->most, votes);
	return true;
}

bool file_moves_finish(struct file_moves *moves)
{
	FOR_EACH(move, &moves->moves)
		if (!rank_votes(moves, &moves->old_index, move->from, move->votes) ||
		    !rank_votes(moves, &moves->new_index, move->to, move->votes))
			return false;
	return true;
}

// Whether another move of the file has at least as many votes as the one in question.
static bool has_rival(const struct file_moves *moves, const struct table *files, uint64_t file,
                      size_t votes)
{
	size_t index;

	if (!table_get_index(files, file, &index))
		return false;
	struct file_votes best = moves->files.items[index];
	return best.most > votes || best.second == votes;
}

// A rival on only one side is no objection, because files are split and joined.
enum file_verdict file_moves_judge(const struct file_moves *moves, struct str old, struct str new)
{
	const struct file_move move = { str_hash(old), str_hash(new), 0 };
	size_t index;

	if (!table_get_index(&moves->move_index, key_of(move), &index))
		return FILES_UNKNOWN;
	size_t votes = moves->moves.items[index].votes;
	if (!has_rival(moves, &moves->old_index, move.from, votes))
		return FILES_SAME;
	return has_rival(moves, &moves->new_index, move.to, votes) ? FILES_DIFFER : FILES_UNKNOWN;
}

void file_moves_free(struct file_moves *moves)
{
	free(moves->moves.items);
	free(moves->files.items);
	table_free(&moves->move_index);
	table_free(&moves->old_index);
	table_free(&moves->new_index);
}
