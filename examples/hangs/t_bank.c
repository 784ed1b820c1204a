/* Two threads lock two accounts in opposite order. */
#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

struct account {
	pthread_mutex_t lock;
	int balance;
};

static struct account savings = {PTHREAD_MUTEX_INITIALIZER, 100};
static struct account checking = {PTHREAD_MUTEX_INITIALIZER, 100};
static atomic_int locks_taken;

static void transfer(struct account *from, struct account *to, int amount)
{
	pthread_mutex_lock(&from->lock);
	/* This makes sure of the unlucky timing. */
	for (locks_taken++; locks_taken < 2;)
		usleep(1000);
	pthread_mutex_lock(&to->lock);
	from->balance -= amount;
	to->balance += amount;
	pthread_mutex_unlock(&to->lock);
	pthread_mutex_unlock(&from->lock);
}

static void *pay_back(void *unused)
{
	transfer(&checking, &savings, 10);
	return unused;
}

int main(void)
{
	pthread_t thread;

	alarm(60); /* for whoever runs this by hand */
	if (pthread_create(&thread, NULL, pay_back, NULL) != 0)
		return 1;
	transfer(&savings, &checking, 10);
	pthread_join(thread, NULL);
	return savings.balance != checking.balance;
}
