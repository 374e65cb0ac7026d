#include "base/threads/spare_threads.h"

void spare_threads_give(struct spare_threads *spare, unsigned count)
{
	if (!spare || !count)
		return;
	pthread_mutex_lock(&spare->lock);
	spare->count += count;
	pthread_cond_broadcast(&spare->given);
	pthread_mutex_unlock(&spare->lock);
}

void spare_threads_claim(struct spare_threads *spare)
{
	if (!spare)
		return;
	pthread_mutex_lock(&spare->lock);
	while (!spare->count)
		pthread_cond_wait(&spare->given, &spare->lock);
	spare->count--;
	pthread_mutex_unlock(&spare->lock);
}

struct thread_loan thread_loan_take(struct spare_threads *spare, uint64_t bytes)
{
	struct thread_loan loan = { spare, 1 };

	if (spare) {
		pthread_mutex_lock(&spare->lock);
		loan.threads = pool_threads_for(spare->count + 1, bytes);
		spare->count -= loan.threads - 1;
		pthread_mutex_unlock(&spare->lock);
	}
	return loan;
}

void thread_loan_return(struct thread_loan *loan)
{
	spare_threads_give(loan->from, loan->threads - 1);
	loan->threads = 1;
}
