// launch: grid(1) block(32,32)
__global__ void gemm(int M,int N,int K,float alpha,const float *A,const float *B,float beta,float *C) {
  __shared__ float As[32][32],Bs[32][32]; int r=threadIdx.y,c=threadIdx.x;
  for(int by=0;by*32<M;by++)for(int bx=0;bx*32<N;bx++){int row=by*32+r,col=bx*32+c;float sum=0;
  for(int k0=0;k0<K;k0+=32){As[r][c]=(row<M&&k0+c<K)?A[row*K+k0+c]:0;Bs[r][c]=(col<N&&k0+r<K)?B[(k0+r)*N+col]:0;__syncthreads();
   for(int k=0;k<32;k++)sum+=As[r][k]*Bs[k][c];__syncthreads();}
  if(row<M&&col<N)C[row*N+col]=alpha*sum+beta*C[row*N+col];}
}

//: grade smem-tiled FILE
//: says 0/3 Predicted speed [\d,.]+ µs of predicted kernel time
//: says 30 of 100 points
