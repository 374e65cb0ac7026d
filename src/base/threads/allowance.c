#include "base/threads/allowance.h"

#include "base/numbers.h"

struct allowance_share allowance_take(struct allowance *allowance, uint64_t amount)
{
	amount = min_u64(amount, allowance->limit);
	pthread_mutex_lock(&allowance->lock);
	while (amount > allowance->limit - allowance->taken)
		pthread_cond_wait(&allowance->returned, &allowance->lock);
	allowance->taken += amount;
	pthread_mutex_unlock(&allowance->lock);
	return (struct allowance_share){ allowance, amount };
}

void allowance_return(struct allowance_share *share)
{
	pthread_mutex_lock(&share->from->lock);
	share->from->taken -= share->amount;
	pthread_cond_broadcast(&share->from->returned);
	pthread_mutex_unlock(&share->from->lock);
	share->amount = 0;
}
